# No agent gives high trust, or undoes a rejection.
version: 1
lifetime: 15m
facts: {vendor.id: integer, vendor.status: text}

tools:
  complete_task: any
  get_vendor_details: {arguments: {vendor_id: {fact: vendor.id}}}
  update_vendor_status:
    arguments:
      vendor_id: {fact: vendor.id}
      status:
        one_of:
          - inactive
          - {value: pending, when: &not-rejected {vendor.status: {one_of: [pending, active]}}}
          - {value: active, when: *not-rejected}
      trust_level: {one_of: [low, standard]}
    others: any
