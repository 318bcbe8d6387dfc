"""This package turns a simulation's state into ROS messages, and needs no ROS to do so.

It holds the topics' names, types and QoS, their CDR encoding, bags and what rviz draws.
"""
