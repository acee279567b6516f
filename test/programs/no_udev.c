/* Debian has no libudev.a, which its libhwloc.a wants. Given no context, hwloc calls nothing else. */
#include <stddef.h>

void *udev_new(void) { return NULL; }
void udev_unref(void) {}
void udev_device_unref(void) {}
void udev_device_get_property_value(void) {}
void udev_device_new_from_subsystem_sysname(void) {}
