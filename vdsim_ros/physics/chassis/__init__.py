"""The steering, brakes, drivetrain and suspension, and their actuators."""
