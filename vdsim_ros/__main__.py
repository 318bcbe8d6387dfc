"""`python -m vdsim_ros` is the same as `vdsim`."""

from vdsim_ros.cli.main import main

if __name__ == "__main__":
    main()
