if(WIN32)
  set(system ws2_32 ntdll psapi)
endif()
netpgo_layer(PACKAGES libuv libusbmuxd-2.0 nettle LIBRARIES wslay ${system})
