# The rule of newmo's riskjudge: any change of business logic needs a person.
extends: default

skip_needless_stops: false
action_bumps: []

thresholds:
  confidence: 0.80
  defect_probability: null
  business_logic: everywhere

model:
  depth: thorough
