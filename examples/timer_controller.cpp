// Drive `ego` round a circle of 25 m radius at 10 m/s, on a timer in simulated time.
// It needs rclcpp, nav_msgs and std_msgs. Once it is built:
//   vdsim up single_vehicle --lockstep -- ./timer_controller
#include <algorithm>
#include <cmath>

#include <nav_msgs/msg/odometry.hpp>
#include <rclcpp/rclcpp.hpp>
#include <std_msgs/msg/float64.hpp>

using nav_msgs::msg::Odometry;
using std_msgs::msg::Float64;

int main(int argc, char ** argv)
{
  rclcpp::init(argc, argv);
  // With no thread of its own for /clock, the node takes in a period's states before its time.
  auto options = rclcpp::NodeOptions().use_clock_thread(false);
  options.append_parameter_override("use_sim_time", true);
  auto node = std::make_shared<rclcpp::Node>("timer_controller", "ego", options);

  double speed = 0.0;
  auto odometry = node->create_subscription<Odometry>(
    "odom", 1, [&](const Odometry & state) {speed = state.twist.twist.linear.x;});
  auto steering = node->create_publisher<Float64>("steering", 1);
  auto throttle = node->create_publisher<Float64>("throttle", 1);

  // The timer has lockstep's period, and sends one message on each command topic.
  auto timer = rclcpp::create_timer(
    node, node->get_clock(), rclcpp::Duration::from_seconds(0.02), [&] {
      steering->publish(Float64().set__data(std::atan(2.7 / 25.0)));
      throttle->publish(Float64().set__data(std::clamp(0.5 * (10.0 - speed), 0.0, 0.6)));
    });
  rclcpp::spin(node);
  rclcpp::shutdown();
}
