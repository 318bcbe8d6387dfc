std_msgs/Header header
RadarTrack[] tracks
