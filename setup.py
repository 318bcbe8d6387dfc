import re
from pathlib import Path

from setuptools import find_packages, setup

NAME = "vdsim_ros"
# `colcon build --symlink-install` runs a link to this file, in a folder that lacks the others.
ROOT = Path(__file__).resolve().parent
SHARED = ("catalog", "config", "launch", "rviz")


def shared_files() -> list[tuple[str, list[str]]]:
    folders: dict[str, list[str]] = {}
    for found in sorted(path for top in SHARED for path in (ROOT / top).rglob("*.*")):
        path = found.relative_to(ROOT)
        if "__pycache__" not in path.parts:
            folders.setdefault(f"share/{NAME}/{path.parent}", []).append(str(path))
    return list(folders.items())


def ros_wheels(distro: str, rclpy: str, ament: str, others: str) -> list[str]:
    """Real rclpy and Fast DDS, and what builds the message packages that have no wheel.

    For machines with no ROS installation: never install these over a sourced ROS.
    """
    parts = ("", "-gmock", "-gtest", "-include-directories", "-libraries", "-pytest")
    return [
        f"ros-rclpy[fastrtps]=={rclpy}",
        f"ros-{distro}-rclpy=={rclpy}",
        *(f"ros-{distro}-ament-cmake{part}>={ament}" for part in parts),
        *(f"ros-{distro}-{other}" for other in others.split()),
        *("catkin_pkg>=1.0", "setuptools>=65.5"),
    ]


# Every requirement has a lower bound, and scripts/check_lowest runs exactly those versions.
JAZZY = """
    ament-cmake-ros>=0.12.0 ament-package>=0.16.4 common-interfaces>=5.3.6
    python-cmake-module>=0.11.1 rosidl-core-generators>=0.2.0 rosidl-default-generators>=1.6.0
"""
KILTED = """
    ament-cmake-ros>=0.14.5 ament-cmake-ros-core>=0.14.5 ament-package>=0.17.2
    common-interfaces>=5.5.1 rosidl-core-generators>=0.3.1 rosidl-default-generators>=1.7.1
"""
CLUSTER, FMI = ["distributed>=2024.8"], ["fmpy>=0.3.20", "pythonfmu>=0.7"]
GYM, PARQUET, PLAYWRIGHT = ["gymnasium>=1.4"], ["pyarrow>=27"], "playwright>=1.55"
KISS_ICP = "kiss-icp>=1.3"

setup(
    name=NAME,
    version=re.findall(r'__version__ = "(.+)"', (ROOT / NAME / "__init__.py").read_text())[0],
    description="A vehicle dynamics simulator for ROS 2",
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=find_packages(str(ROOT), include=[NAME, f"{NAME}.*"]),
    package_data={
        NAME: [
            "py.typed",
            "topics/interfaces/*/*/*",
            "runs/report/*.j2",
            "runs/report/*.js",
            "runs/report/*.css",
            "web/pages/live/*",
            "web/pages/*.css",
        ]
    },
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        *shared_files(),
    ],
    install_requires=re.findall(r"(?m)^\w.*", (ROOT / "requirements.txt").read_text()),
    extras_require={
        "ros": ros_wheels("jazzy", "7.1.6", "2.5.4", JAZZY),
        "kilted": ros_wheels("kilted", "9.1.2", "2.7.3", KILTED),
        "terrain": ["pycrg>=2.2", "rasterio>=1.4", "trimesh>=4"],
        "cluster": CLUSTER,
        "fmi": FMI,
        "gym": GYM,
        "parquet": PARQUET,
        "web": ["fastapi>=0.133", "fastapi-offline>=1.7.4", "nicegui>=3.19", "uvicorn>=0.30"],
        "dev": [
            *CLUSTER,
            *FMI,
            *GYM,
            *PARQUET,
            PLAYWRIGHT,
            *("hypothesis>=6.140", "pytest>=8.4", "pytest-xdist>=3.8"),
            *("import-linter>=2.6", "mypy>=2.5", "ruff>=0.17", "types-PyYAML>=6.0.12"),
            "types-defusedxml>=0.7.0.20240115",
            *("catkin_pkg>=1.0", "colcon-core>=0.20", "colcon-python-setup-py>=0.2.9"),
            *("colcon-ros>=0.5", "httpx>=0.28", "jsonschema>=4.23", KISS_ICP),
        ],
        "benchmark": ["commonroad-vehicle-models>=3.0.2", "mujoco>=3.3", KISS_ICP, PLAYWRIGHT],
    },
    entry_points={
        "console_scripts": [
            f"vdsim = {NAME}.cli.main:main",
            f"vehicle = {NAME}.cli.vehicle:main",
        ]
    },
)
