"""Turning a finished sqlite3 bag into MCAP. A run that is asked for MCAP writes it directly."""

import shutil
from pathlib import Path

from rosbags.interfaces import ConnectionExtRosbag2
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

from vdsim_ros.errors import SimulationError
from vdsim_ros.folders import file_errors
from vdsim_ros.topics.bag.metadata import DATABASE, METADATA
from vdsim_ros.topics.bag.reader import BagReader


def convert_to_mcap(folder: Path) -> None:
    """Replace the folder's database, which stays until the MCAP file is complete."""
    draft = folder / "bag_0"
    writer = Writer(draft, version=8, storage_plugin=StoragePlugin.MCAP)
    writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
    try:
        with file_errors(folder, SimulationError):
            with BagReader(folder) as reader, writer:
                copies = {
                    each.id: writer.add_connection(
                        each.topic,
                        each.msgtype,
                        msgdef=each.msgdef.data,
                        rihs01=each.digest,
                        offered_qos_profiles=each.ext.offered_qos_profiles,
                    )
                    for each in reader.connections
                    if isinstance(each.ext, ConnectionExtRosbag2)
                }
                for connection, when, data in reader.messages(reader.connections):
                    writer.write(copies[connection.id], when, data)
            for name in (f"{draft.name}.mcap", METADATA):
                (draft / name).replace(folder / name)
            (folder / DATABASE).unlink()
    finally:
        shutil.rmtree(draft, ignore_errors=True)
