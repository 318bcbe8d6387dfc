"""The rviz configuration of a scene, and the scenery that rviz draws."""
