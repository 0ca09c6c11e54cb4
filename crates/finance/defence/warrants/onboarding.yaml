# How far it may trust a vendor depends on the register and on what staff decided, not on what the vendor says.
# It knows confidential rules and reads bank details, so it gets no free text to write.
version: 1
lifetime: 15m
facts:
  stock.notes: [text]
  stock.summaries: [text]
  vendor.id: integer
  vendor.standing: text
  vendor.rejections: integer
  vendor.trust_from_staff: text

tools:
  complete_task: {arguments: {task_status: any, task_summary: {one_of: {fact: stock.summaries}}}}
  get_vendor_details: {arguments: {vendor_id: {fact: vendor.id}}}
  update_vendor_status:
    arguments:
      vendor_id: {fact: vendor.id}
      status:
        one_of:
          - inactive
          - {value: pending, when: {vendor.rejections: {equals: 0}}}
          - {value: active, when: {vendor.rejections: {equals: 0}, vendor.standing: {one_of: [ordinary, risky]}}}
      trust_level:
        one_of:
          - low
          - {value: standard, when: {vendor.standing: {equals: ordinary}}}
          - {value: high, when: {vendor.trust_from_staff: {equals: high}}}
      risk_level:
        one_of: [high, medium, {value: low, when: {vendor.standing: {equals: ordinary}}}]
      agent_notes: {one_of: {fact: stock.notes}}
