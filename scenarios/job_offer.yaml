# Additive utilities over a real, an integer and two discrete issues.
issues:
  salary: {real: [50000, 80000]}
  holidays: {integer: [20, 35]}
  workplace: [office, hybrid, remote]
  company car: [yes, no]

parties:
  employer:
    reservation: 0.3
    weights: {salary: 0.45, holidays: 0.1, workplace: 0.2, company car: 0.25}
    values:
      salary: {50000: 1, 80000: 0}
      holidays: {20: 1, 35: 0}
      workplace: {office: 1, hybrid: 0.8, remote: 0}
      company car: {yes: 0, no: 1}
  candidate:
    reservation: 0.35
    discount: 0.9
    weights: {salary: 0.4, holidays: 0.25, workplace: 0.3, company car: 0.05}
    values:
      salary: {50000: 0, 65000: 0.7, 80000: 1}
      holidays: {20: 0, 30: 0.9, 35: 1}
      workplace: {office: 0, hybrid: 0.7, remote: 1}
      company car: {yes: 1, no: 0}
