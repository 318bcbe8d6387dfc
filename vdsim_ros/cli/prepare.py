"""The `vdsim prepare` command, which does the slow work of a first run in advance."""


def prepare() -> None:
    """Compile the kernel and build missing message packages now, as for a container image."""
    from vdsim_ros.ros.startup.preparing import prepare_all

    for name in prepare_all():
        print(f"ready: {name}", flush=True)
