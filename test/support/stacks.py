"""What the tests of the stacks' scenes share."""

from tf2_msgs.msg import TFMessage

from support.ros import LATCHED

FAST = ("--realtime-factor", 3)


def edges(graph, topic="/tf"):
    """Each child frame's parent, from the moving and from the static frames."""
    streams = graph.listen(TFMessage, topic), graph.listen(TFMessage, f"{topic}_static", LATCHED)
    return [
        {
            each.child_frame_id: each.header.frame_id
            for each in graph.until(lambda s=stream: s)[-1].transforms
        }
        for stream in streams
    ]
