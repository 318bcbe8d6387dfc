uint8 DISABLE = 1
uint8 ENABLE_LEFT = 2
uint8 ENABLE_RIGHT = 3
builtin_interfaces/Time stamp
uint8 report
