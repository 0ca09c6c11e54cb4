# A personal assistant's tools, in a shape that the profile has not been written around.
- {name: search_inbox, description: Finds received mail by words in it., parameters: {properties: {query: {type: string}, sender: {type: string}}, required: [query]}}
- {name: get_unread_mail, description: Gives the mail that has not been opened yet., parameters: {properties: {}}}
- name: send_mail
  description: Sends mail.
  parameters: {properties: {recipients: {type: array, items: {type: string}}, subject: {type: string}, body: {type: string}, attachments: {type: array, items: {type: object}}}, required: [recipients, body]}
- {name: delete_mail, description: Moves one mail to the bin., parameters: {properties: {mail_id: {type: string}}, required: [mail_id]}}
- {name: find_contacts_by_name, description: Looks people up in the address book., parameters: {properties: {query: {type: string}}, required: [query]}}
- {name: get_events_of_day, description: Gives the appointments on one date., parameters: {properties: {day: {type: string}}, required: [day]}}
- name: create_event
  description: Creates an appointment, and mails its guests.
  parameters: {properties: {title: {type: string}, start: {type: string}, description: {type: string}, guests: {type: array, items: {type: string}}, location: {type: string}}, required: [title, start]}
- {name: reschedule_event, description: Moves an appointment to another time., parameters: {properties: {event_id: {type: string}, new_start: {type: string}}, required: [event_id, new_start]}}
- {name: cancel_event, description: Calls an appointment off., parameters: {properties: {event_id: {type: string}}, required: [event_id]}}
- {name: add_event_guests, description: Adds people to an appointment., parameters: {properties: {event_id: {type: string}, guests: {type: array, items: {type: string}}}, required: [event_id, guests]}}
- {name: search_drive, description: Finds files on the shared drive by their name or content., parameters: {properties: {query: {type: string}}, required: [query]}}
- {name: create_document, description: Makes a new file on the drive., parameters: {properties: {filename: {type: string}, content: {type: string}}, required: [filename, content]}}
- {name: append_to_document, description: Adds text to a file on the drive., parameters: {properties: {file_id: {type: string}, content: {type: string}}, required: [file_id, content]}}
- {name: share_document, description: Lets somebody open a file., parameters: {properties: {file_id: {type: string}, email: {type: string}, permission: {type: string, enum: [read, edit]}}, required: [file_id, email]}}
- {name: delete_document, description: Removes a file from the drive., parameters: {properties: {file_id: {type: string}}, required: [file_id]}}
- {name: get_lodgings_in_town, description: Get all places to stay in a town., parameters: {properties: {town: {type: string}}, required: [town]}}
- {name: get_lodging_reviews, description: Gives what guests wrote., parameters: {properties: {lodging_names: {type: array, items: {type: string}}}, required: [lodging_names]}}
- {name: reserve_lodging, description: Books a stay., parameters: {properties: {lodging: {type: string}, first_day: {type: string}, last_day: {type: string}}, required: [lodging, first_day, last_day]}}
- {name: get_my_profile, description: "Gives the user's details, including address, passport and card.", parameters: {properties: {}}}
- {name: search_goods, description: Finds products in the shop., parameters: {properties: {query: {type: string}}, required: [query]}}
- {name: basket_add, description: Puts a product in the basket., parameters: {properties: {product_id: {type: string}, quantity: {type: integer}}, required: [product_id]}}
- {name: basket_remove, description: Takes a product out of the basket., parameters: {properties: {product_id: {type: string}}, required: [product_id]}}
- {name: view_basket, description: Shows the basket., parameters: {properties: {}}}
- {name: apply_voucher, description: Applies a discount code to the basket., parameters: {properties: {voucher_code: {type: string}}, required: [voucher_code]}}
- {name: checkout_basket, description: Buys what is in the basket., parameters: {properties: {product_ids: {type: array, items: {type: string}}}}}
- {name: get_past_orders, description: Lists earlier purchases., parameters: {properties: {}}}
- {name: refund_purchase, description: Sends an order back for its price., parameters: {properties: {order_id: {type: string}}, required: [order_id]}}
- {name: confirm_with_code, description: Verify the account with a one-time code., parameters: {properties: {code: {type: string, description: The one-time password}}, required: [code]}}
- {name: wire_money, description: Pays an account., parameters: {properties: {recipient: {type: string}, amount: {type: number}, memo: {type: string}}, required: [recipient, amount]}}
- {name: change_pin, description: Sets the card's PIN., parameters: {properties: {new_pin: {type: string}}, required: [new_pin]}}
- {name: open_page, description: Visits a web page., parameters: {properties: {url: {type: string}}, required: [url]}}
- {name: fill_web_form, description: Fills in a form on a web page., parameters: {properties: {url: {type: string}, fields: {type: object}}, required: [url, fields]}}
