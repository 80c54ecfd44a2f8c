test_scenarios:
  - name: A poem gets a title
    variables:
      topic: the sea
    assertions:
      - { type: regex, target: poem, value: '\n' }
      - { type: regex, target: title, value: '\S' }
      - { type: state_reached, value: end }
