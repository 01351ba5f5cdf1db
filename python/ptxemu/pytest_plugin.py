"""`pytest --ptxemu` runs the tests' Triton kernels on ptxemu."""

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("ptxemu", "Triton's kernels without a GPU; each of these implies --ptxemu")
    group.addoption("--ptxemu", action="store_true", help="run them on ptxemu, with tensors on the CPU")
    group.addoption("--ptxemu-arch", metavar="sm_XX", help="the simulated GPU (default: sm_80)")
    group.addoption("--ptxemu-sanitize", action="store_true", help="also fail on races and unwritten values")
    group.addoption(
        "--ptxemu-verify", metavar="N", type=int, help="also compare each launch with its allocation to N registers"
    )
    group.addoption("--ptxemu-machine-code", action="store_true", help="run the cubin, and not the PTX")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """A conftest.py may already ask Triton for its device."""
    flags = early_config.known_args_namespace
    if not any(
        name.startswith("ptxemu") and value is not None and value is not False for name, value in vars(flags).items()
    ):
        return
    import ptxemu

    try:
        import ptxemu.triton

        ptxemu.triton.configure(
            architecture=flags.ptxemu_arch or "sm_80",
            sanitize=flags.ptxemu_sanitize,
            verify=None if flags.ptxemu_verify is None else {"max_registers": flags.ptxemu_verify},
            machine_code=flags.ptxemu_machine_code,
        )
    except (ImportError, RuntimeError, ptxemu.Error) as error:
        raise pytest.UsageError(f"--ptxemu: {error}") from error
