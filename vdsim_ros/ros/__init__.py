"""The nodes, their loop and the launch plan. Only this folder imports rclpy.

`world_process.py` runs a scene, and `standalone_vehicle.py` runs one node.
"""
