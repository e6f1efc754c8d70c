format: 1
inputs:
  total: {type: USD, min: 0, max: 10000}
define:
  shipping: {says: Shipping is 5 USD but free from 50 USD., type: USD}
given: {total: 49.99}
mint: shipping
