name: Support desk
description: Answers a customer from the shop's notes, or hands the case to a person
default_model: gemma3:4b
start_state: listen

variables:
  shop: Tidepool Books

states:
  listen:
    type: input
    prompt: What did the customer write?
    save_as: message
    next: triage

  triage:
    type: prompt
    prompt: "Say in one sentence what this customer of {{shop}} wants: {{message}}"
    save_as: need
    next_options:
      - state: answer
        description: It is a question about returns
      - state: hand_over
        description: It needs a person

  answer:
    type: prompt
    prompt: "Write a short reply to: {{message}}"
    files: [notes/returns.md]
    save_as: reply
    on_error: hand_over

  hand_over:
    type: input
    prompt: "Please reply yourself. {{need}}"
    save_as: reply
