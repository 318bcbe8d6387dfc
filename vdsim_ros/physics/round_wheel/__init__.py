"""How a round wheel meets kerbs, steps and other sharp ground. Start at `ring.py`.

Ground is sharp where it bends too tightly for its tangent plane to stand for it under a wheel.
`wheel_contact.py` serves the spatial body, and `hub_path.py` the bodies without suspension. The
other modules search the terrain for points of contact.
"""
