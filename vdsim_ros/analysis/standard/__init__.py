"""The standard handling tests of `vdsim validate`. Start reading at `suite.py`."""
