# The rule of newmo's riskjudge: any change of business logic needs a person.
extends: default

thresholds:
  defect_probability: null
  business_logic: everywhere
