"""These helpers are shared by the tests of the stacks' scenes."""

from tf2_msgs.msg import TFMessage

from support.ros import LATCHED

FAST = ("--realtime-factor", 3)


def edges(graph, topic="/tf"):
    """Return each child frame's parent, once for the moving and once for the static frames."""
    streams = graph.listen(TFMessage, topic), graph.listen(TFMessage, f"{topic}_static", LATCHED)
    return [
        {
            each.child_frame_id: each.header.frame_id
            for each in graph.until(lambda s=stream: s)[-1].transforms
        }
        for stream in streams
    ]
