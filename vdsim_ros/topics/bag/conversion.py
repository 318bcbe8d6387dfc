"""The conversion of a finished sqlite3 bag to MCAP.

A run that is asked for MCAP does not need it, because it writes MCAP directly.
"""

import shutil
from pathlib import Path

from rosbags.interfaces import ConnectionExtRosbag2
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

from vdsim_ros.errors import SimulationError
from vdsim_ros.folders import file_errors
from vdsim_ros.topics.bag.metadata import DATABASE, METADATA
from vdsim_ros.topics.bag.reader import BagReader


def convert_to_mcap(folder: Path) -> None:
    """Replace the folder's database with an MCAP file, once that file is complete."""
    draft = folder / "bag_0"
    writer = Writer(draft, version=8, storage_plugin=StoragePlugin.MCAP)
    writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
    try:
        with file_errors(folder, SimulationError):
            with BagReader(folder) as reader, writer:
                copies = {
                    source.id: writer.add_connection(
                        source.topic,
                        source.msgtype,
                        msgdef=source.msgdef.data,
                        rihs01=source.digest,
                        offered_qos_profiles=source.ext.offered_qos_profiles,
                    )
                    for source in reader.connections
                    if isinstance(source.ext, ConnectionExtRosbag2)
                }
                for connection, timestamp, data in reader.messages(reader.connections):
                    writer.write(copies[connection.id], timestamp, data)
            for name in (f"{draft.name}.mcap", METADATA):
                (draft / name).replace(folder / name)
            (folder / DATABASE).unlink()
    finally:
        shutil.rmtree(draft, ignore_errors=True)
