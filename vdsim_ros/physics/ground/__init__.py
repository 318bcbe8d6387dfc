"""The height, slope and friction of the terrain. Start at `heights.py`.

Positions are in metres in the map. A `Lanes` value holds four numbers, usually one for each wheel.
`cells` is the one array that holds a terrain's large data; `sim/environment/terrain.py` fills it.
"""
