/* The installed libpci, without the names that came after 3.6. */
#include_next <pci/pci.h>

#undef PCI_FILL_BRIDGE_BASES
#undef PCI_FILL_CLASS_EXT
#undef PCI_FILL_DRIVER
#undef PCI_FILL_IOMMU_GROUP
#undef PCI_FILL_PARENT
#undef PCI_FILL_SUBSYS
#pragma GCC poison pci_find_cap_nr
