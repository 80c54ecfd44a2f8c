name: Hello world
default_model: gemma3:4b
start_state: ask
states:
  ask:
    type: input
    prompt: What shall the poem be about?
    default_value: the sea
    save_as: topic
    next: poem
  poem:
    type: prompt
    prompt: Write a poem of four lines about {{topic}}.
    save_as: poem
    next: title
  title:
    type: prompt
    prompt: |
      Give this poem a title. Reply with the title alone.

      {{poem}}
    save_as: title
    next: end
