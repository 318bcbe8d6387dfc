builtin_interfaces/Time stamp
bool engage
