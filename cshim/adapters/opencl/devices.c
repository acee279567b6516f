/* A name for a device that is the same in every process of the host, whichever devices each may see. */
#include <stdio.h>
#include <string.h>

#include "adapter.h"
#include "goipm_uuid.h"

enum { LONGEST = 256, MOST_DEVICES = 64 };

static bool ask(cl_device_id device, cl_uint what, void *value, size_t size) {
  return next.clGetDeviceInfo(device, what, size, value, NULL) == CL_SUCCESS;
}

static bool by_uuid(cl_device_id device, char id[LONGEST]) {
  uint8_t uuid[16] = {0}, none[16] = {0};
  if (!ask(device, CL_DEVICE_UUID_KHR, uuid, sizeof uuid) || memcmp(uuid, none, sizeof uuid) == 0) return false;
  goipm_spell_uuid(id, "GPU", uuid);
  return true;
}

static bool by_bus(cl_device_id device, char id[LONGEST]) {
  enum { AMD_PCIE = 1 };
  struct {
    cl_uint domain, bus, device, function;
  } place = {0};
  struct {
    cl_uint type;
    uint8_t unused[17], bus, device, function;
  } amd;
  if (!ask(device, CL_DEVICE_PCI_BUS_INFO_KHR, &place, sizeof place)) {
    if (!ask(device, CL_DEVICE_TOPOLOGY_AMD, &amd, sizeof amd) || amd.type != AMD_PCIE) return false;
    place.bus = amd.bus, place.device = amd.device, place.function = amd.function;
  }
  snprintf(id, LONGEST, "PCI-%04x:%02x:%02x.%x", place.domain, place.bus, place.device, place.function);
  return true;
}

/* Returns the place in its platform's list, or -1. */
static int by_order(cl_device_id device, char id[LONGEST]) {
  cl_platform_id platform = NULL;
  cl_device_id devices[MOST_DEVICES];
  cl_uint count = 0;
  char name[LONGEST / 2] = "";
  int index = -1;
  if (ask(device, CL_DEVICE_PLATFORM, &platform, sizeof platform)) {
    next.clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name - 1, name, NULL);
    next.clGetDeviceIDs(platform, EVERY_DEVICE_TYPE, MOST_DEVICES, devices, &count);
  }
  for (cl_uint i = 0; i < count && i < MOST_DEVICES; i++)
    if (devices[i] == device) index = i;
  snprintf(id, LONGEST, "%s %d", *name ? name : "OpenCL", index);
  return index;
}

int number_of_device(cl_device_id device) {
  enum { DEEPEST = 8 };
  char id[LONGEST], name[LONGEST] = "";
  cl_device_id whole;
  for (int i = 0; i < DEEPEST && ask(device, CL_DEVICE_PARENT_DEVICE, &whole, sizeof whole) && whole; i++)
    device = whole;
  ask(device, CL_DEVICE_NAME, name, sizeof name - 1);
  int index = by_uuid(device, id) || by_bus(device, id) ? -1 : by_order(device, id);
  return goipm_gpu_device(id, name, index);
}
