"""These tests are of the installed package. scripts/check-wheel runs them."""

from collections.abc import Callable

import pytest

import ptxemu

pytest_plugins = ["pytester"]
collect_ignore = ["frameworks"]

MakeKernel = Callable[..., ptxemu.Module]


@pytest.fixture
def kernel() -> MakeKernel:
    """Makes a kernel k. If its first parameter is `p`, then %word is the address of this thread's word of that."""

    def make(body: str, parameters: str = ".param .u64 p", declarations: str = "") -> ptxemu.Module:
        start = "ld.param.u64 %word, [p]; mov.u32 %r0, %tid.x; mad.wide.u32 %word, %r0, 4, %word;"
        return ptxemu.Module.from_text(
            f""".version 8.0
            .target sm_90
            .address_size 64
            {declarations}
            .visible .entry k({parameters}) {{
              .reg .b32 %r<40>; .reg .f32 %f<4>; .reg .b64 %word, %rd<4>; .reg .pred %p;
              {start if parameters.startswith(".param .u64 p") else ""}
              {body}
            }}""",
            "k.ptx",
        )

    return make


@pytest.fixture
def saxpy(kernel: MakeKernel) -> ptxemu.Module:
    """k(y, x, a) makes y = a * x + y."""
    return kernel(
        """ld.param.u64 %rd0, [x]; mad.wide.u32 %rd0, %r0, 4, %rd0; ld.global.f32 %f0, [%rd0];
        ld.global.f32 %f1, [%word]; ld.param.f32 %f2, [a]; fma.rn.f32 %f1, %f2, %f0, %f1; st.global.f32 [%word], %f1;""",
        ".param .u64 p, .param .u64 x, .param .f32 a",
    )
