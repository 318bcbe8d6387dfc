"""The batches that the simulation sends to the process that writes a bag."""

from typing import NamedTuple


class Definition(NamedTuple):
    """The text that defines a message type. The fields are named as in rosbag2's database."""

    topic_type: str
    encoding: str
    encoded_message_definition: str
    type_description_hash: str


class TopicEntry(NamedTuple):
    """A topic of the bag. The fields are named as in rosbag2's database and metadata."""

    name: str
    type: str
    serialization_format: str
    offered_qos_profiles: str
    type_description_hash: str


class MessageBatch(NamedTuple):
    """The message types, topics and messages that are new since the last batch."""

    definitions: list[Definition]
    topics: dict[int, TopicEntry]
    """Topics are numbered from 1, in the order in which they are added."""
    messages: list[tuple[int, int, bytes]]
    """Each is a topic's number, a time in nanoseconds and the data. Times never go back."""
