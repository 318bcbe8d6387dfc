# Nav2 (Jazzy) for the blueprint `robot` in the scene `nav2`. The robot steers like a car, so its
# paths keep to a turning radius and may reverse, and nothing asks it to turn on the spot.
# launch/nav2.launch.py adds the map's file, the behavior tree's file and use_sim_time.
amcl:
  ros__parameters:
    base_frame_id: base_link
    scan_topic: scan
    laser_max_range: 12.0
    max_beams: 90
    update_min_d: 0.1
    update_min_a: 0.1
    set_initial_pose: true
    initial_pose: {x: 0.0, y: 0.0, z: 0.0, yaw: 0.0}  # the scene's start

planner_server:
  ros__parameters:
    planner_plugins: [GridBased]
    GridBased:
      plugin: nav2_smac_planner::SmacPlannerHybrid
      motion_model_for_search: REEDS_SHEPP
      minimum_turning_radius: 1.2  # full lock gives 0.86 m; the rest is the controller's to use
      reverse_penalty: 3.0
      cost_penalty: 3.0
      lookup_table_size: 6.0
      smooth_path: false

controller_server:
  ros__parameters:
    controller_frequency: 20.0
    enable_stamped_cmd_vel: false
    failure_tolerance: 0.5
    progress_checker_plugins: [progress_checker]
    progress_checker:
      plugin: nav2_controller::SimpleProgressChecker
      required_movement_radius: 0.3
      movement_time_allowance: 10.0
    goal_checker_plugins: [goal_checker]
    goal_checker:
      plugin: nav2_controller::SimpleGoalChecker
      xy_goal_tolerance: 0.25
      yaw_goal_tolerance: 0.35
      stateful: false  # it cannot turn to the goal's heading once it has stopped
    controller_plugins: [FollowPath]
    FollowPath:
      plugin: nav2_regulated_pure_pursuit_controller::RegulatedPurePursuitController
      desired_linear_vel: 0.8
      lookahead_dist: 0.7
      use_rotate_to_heading: false
      allow_reversing: true
      regulated_linear_scaling_min_radius: 1.5
      min_approach_linear_velocity: 0.15
      transform_tolerance: 0.3

local_costmap:
  local_costmap:
    ros__parameters:
      global_frame: odom
      robot_base_frame: base_link
      update_frequency: 5.0
      publish_frequency: 2.0
      rolling_window: true
      width: 5
      height: 5
      resolution: 0.05
      footprint: "[[0.75, 0.31], [0.75, -0.31], [-0.15, -0.31], [-0.15, 0.31]]"
      plugins: [obstacle_layer, inflation_layer]
      obstacle_layer:
        plugin: nav2_costmap_2d::ObstacleLayer
        observation_sources: scan
        scan: {topic: /scan, data_type: LaserScan, clearing: true, max_obstacle_height: 2.0}
      inflation_layer:
        plugin: nav2_costmap_2d::InflationLayer
        inflation_radius: 0.9
        cost_scaling_factor: 3.0

global_costmap:
  global_costmap:
    ros__parameters:
      global_frame: map
      robot_base_frame: base_link
      update_frequency: 1.0
      publish_frequency: 1.0
      footprint: "[[0.75, 0.31], [0.75, -0.31], [-0.15, -0.31], [-0.15, 0.31]]"
      footprint_padding: 0.1
      plugins: [static_layer, obstacle_layer, inflation_layer]
      static_layer:
        plugin: nav2_costmap_2d::StaticLayer
      obstacle_layer:
        plugin: nav2_costmap_2d::ObstacleLayer
        observation_sources: scan
        scan: {topic: /scan, data_type: LaserScan, clearing: true, max_obstacle_height: 2.0}
      inflation_layer:
        plugin: nav2_costmap_2d::InflationLayer
        inflation_radius: 1.2
        cost_scaling_factor: 2.0

behavior_server:
  ros__parameters:
    enable_stamped_cmd_vel: false
    behavior_plugins: [backup]
    backup:
      plugin: nav2_behaviors::BackUp

bt_navigator:
  ros__parameters:
    default_server_timeout: 1000  # ms
    navigators: [navigate_to_pose]
    navigate_to_pose:
      plugin: nav2_bt_navigator::NavigateToPoseNavigator
