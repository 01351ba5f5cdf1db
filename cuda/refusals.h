// <<<...>>> gives no result, so a program may never hear that its launch was refused.
#pragma once

// Defined by the driver, which tells `ptxemu exec`. The runtime calls it when a thread comes to have such an error, and
// again with false when the thread asks for its last error.
extern "C" [[gnu::visibility("default")]] void ptxemu_note_unfetched_refusal(bool is_unfetched);
