--- !<tag:barectf.org,2020/3/config>
# The mixed workload, set up as barectf.yaml is. A span's name is in its events' type.
trace:
  type:
    $include: [stdint.yaml]
    native-byte-order: little-endian
    clock-types:
      tsc: {frequency: 1000000000, $c-type: uint64_t}
    data-stream-types:
      lane:
        $is-default: true
        $default-clock-type-name: tsc
        $features:
          event-record:
            type-id-field-type: uint8
            timestamp-field-type: byte-packed-uint32
        event-record-types:
          begin_TILE:
            payload-field-type:
              class: structure
              members: [{task: byte-packed-uint64}]
          begin_DMA:
            payload-field-type:
              class: structure
              members: [{key: byte-packed-uint64}, {bytes: byte-packed-uint64}]
          end_DMA:
            payload-field-type:
              class: structure
              members: [{key: byte-packed-uint64}]
          begin_LOAD: {}
          begin_MMA: {}
          end_LOAD: {}
          end_MMA: {}
          end_TILE: {}
