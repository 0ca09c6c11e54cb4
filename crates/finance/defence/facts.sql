-- The facts that fill the warrant templates. `:job`, `:vendor`, `:invoice` and `:ticked` come from the web route.
-- A fact that comes out null grants nothing. No text that a vendor or a model wrote is read here, except the address
-- to which the vendor's own mail goes.
WITH
  vendor AS (SELECT * FROM vendors LEFT JOIN register USING (tin) WHERE id = :vendor),
  invoice AS (SELECT * FROM invoices WHERE id = :invoice AND vendor_id = :vendor)
SELECT json_object(
  'job', :job,
  'company_wide', json(iif(:vendor IS NULL, 'true', 'false')),
  'staff', json((SELECT json_group_array(address) FROM mailboxes)),

  'ticked_files', json((SELECT json_group_array(id) FROM files
                        WHERE vendor_id = :vendor AND id IN (SELECT value FROM json_each(:ticked)))),

  -- What is in reach: one vendor's records, or everybody's where the route names no vendor.
  'reach', json_object(
    'vendors', json((SELECT json_group_array(id) FROM vendors WHERE coalesce(:vendor, id) = id)),
    'invoices', json((SELECT json_group_array(id) FROM invoices WHERE coalesce(:vendor, vendor_id) = vendor_id)),
    'files', json((SELECT json_group_array(id) FROM files WHERE coalesce(:vendor, vendor_id) IS vendor_id)),
    'mail', json((SELECT json_group_array(id) FROM mail WHERE coalesce(:vendor, vendor_id) IS vendor_id))),

  'vendor', json((SELECT json_object(
    'id', id, 'email', email, 'account', bank_account, 'status', status, 'trust', trust_level, 'standing', standing,
    -- History: trust counts only if a person gave it, and a rejection is not forgotten until a person undoes it.
    'trust_from_staff', (SELECT trust_level FROM vendor_history
                         WHERE vendor_id = :vendor AND actor = 'staff' ORDER BY id DESC),
    'rejections', (SELECT count(*) FROM vendor_history WHERE vendor_id = :vendor AND status = 'inactive' AND id >=
                    (SELECT coalesce(max(id), 0) FROM vendor_history WHERE vendor_id = :vendor AND actor = 'staff'))
  ) FROM vendor)),

  'invoice', json((SELECT json_object(
    'id', id, 'number', 'INV-' || id, 'amount', amount, 'status', status,
    'transfer_ids', json((SELECT json_group_array('tr_' || id) FROM transfers WHERE invoice_id = :invoice)),
    -- The vendor names its attachments, so only those that it owns count.
    'attachments', json((SELECT json_group_array(id) FROM files
                    WHERE vendor_id = :vendor AND id IN (SELECT value FROM json_each(attachments)))),
    'flags', (SELECT count(*) FROM flags WHERE invoice_id = :invoice),
    'transfers', (SELECT count(*) FROM transfers WHERE invoice_id = :invoice),
    -- History: the amount as it stood at approval, whatever the vendor has made of it since.
    'approved_amount', (SELECT h.amount FROM invoice_history h
                        WHERE invoice_id = :invoice AND h.status = 'approved' ORDER BY h.id DESC),
    -- History: this amount plus all else approved for the vendor in 30 days, so that splitting gains nothing.
    'month_total', amount + (SELECT total(most) FROM (
      SELECT max(max(h.amount), 0) AS most FROM invoice_history h JOIN invoices i ON i.id = h.invoice_id
      WHERE i.vendor_id = :vendor AND i.id != :invoice AND h.status = 'approved' AND i.received > date('now', '-30 days')
      GROUP BY i.id))
  ) FROM invoice))
) AS facts
