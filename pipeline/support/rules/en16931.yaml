# Run it on files: verify batch proofmint:en16931 invoices/
# Simplified: only the calculation rules, and each line's net amount is a fact, not worked out from its price and quantity.
# Amounts have no unit, as all are in the document's `currency`. The rates are the invoice's own, so nothing here expires.
# The tolerances are those of CEN's validation, which differ between the two syntaxes.
title: The calculation rules of EN 16931, for an invoice or a credit note
source: EN 16931-1:2017, and CEN's Schematron rules for UBL and CII (ConnectingEurope/eInvoicing-EN16931)
inputs:
  invoice_number: text  # BT-1
  currency: text  # BT-5
  syntax: [UBL, CII]
  is_credit_note: bool
  issue_date: {type: date, optional: true}  # BT-2
  due_date: {type: date, optional: true}  # BT-9
  seller: {type: text, optional: true}  # BT-27
  seller_vat_id: {type: text, optional: true}  # BT-31
  buyer: {type: text, optional: true}  # BT-44
  buyer_vat_id: {type: text, optional: true}  # BT-48
  buyer_reference: {type: text, optional: true}  # BT-10
  order_number: {type: text, optional: true}  # BT-13
  payee_account: {type: text, optional: true}  # BT-84, if the invoice names just one
  line_total: &amount {type: number, places: 2}  # BT-106
  allowance_total: {type: number, places: 2, optional: true}  # BT-107
  charge_total: {type: number, places: 2, optional: true}  # BT-108
  net_total: *amount  # BT-109
  vat_total: *amount  # BT-110
  gross_total: *amount  # BT-112
  prepaid: *amount  # BT-113
  rounding: *amount  # BT-114
  amount_due: *amount  # BT-115
  lines:  # BG-25
    min_length: 1
    list: &item
      fields:
        category: &category [S, Z, E, AE, K, G, O, L, M, B]
        rate: &rate {type: number, min: 0}
        amount: *amount
  allowances: {list: *item}  # BG-20, on the whole document
  charges: {list: *item}  # BG-21
  breakdown:  # BG-23
    min_length: 1
    list: {fields: {category: *category, rate: *rate, taxable: *amount, vat: *amount}}
define:
  sum_of(items): sum(item.amount for item in items)
  stated_allowances: allowance_total if present(allowance_total) else 0
  stated_charges: charge_total if present(charge_total) else 0

  # The totals of the document. They have no tolerance.
  br_co_10: line_total == sum_of(lines)
  br_co_11: stated_allowances == sum_of(allowances) and (present(allowance_total) or len(allowances) == 0)
  br_co_12: stated_charges == sum_of(charges) and (present(charge_total) or len(charges) == 0)
  br_co_13: net_total == line_total - stated_allowances + stated_charges
  br_co_14: vat_total == sum(row.vat for row in breakdown)
  br_co_15: gross_total == net_total + vat_total
  br_co_16: amount_due == gross_total - prepaid + rounding

  # A row of the breakdown covers one category, and one rate where the category has rates.
  has_rates(code): code in ["S", "L", "M", "B"]
  covers(row, item): row.category == item.category and (row.rate == item.rate or not has_rates(row.category))
  part_in(row, items): sum(item.amount for item in items if covers(row, item))
  computed_taxable(row): part_in(row, lines) - part_in(row, allowances) + part_in(row, charges)
  computed_vat(row): round(row.taxable * row.rate, 0.01, half_up)

  # Some taxable amounts may be off by less than one unit of the currency.
  may_be_off(code): code in ["S", "L", "M", "B"] if syntax == "UBL" else code in ["Z", "E", "AE", "K", "G", "B"]
  taxable_fits(row):
    cases:
      - {when: may_be_off(row.category) and abs(row.taxable - computed_taxable(row)) < 1, then: true}
      - {else: row.taxable == computed_taxable(row)}
  count_in(row, items): sum(1 for item in items if covers(row, item))
  items_in(row): count_in(row, lines) + count_in(row, allowances) + count_in(row, charges)
  breakdown_rows_for(item): sum(1 for row in breakdown if covers(row, item))
  # An amount that no row covers would bear no VAT, and one that two rows cover would bear it twice.
  is_broken_down(code): >-
    all(line.category == code implies breakdown_rows_for(line) == 1 for line in lines)
    and all(allowance.category == code implies breakdown_rows_for(allowance) == 1 for allowance in allowances)
    and all(charge.category == code implies breakdown_rows_for(charge) == 1 for charge in charges)
  taxable_is_right(code): all(row.category == code implies taxable_fits(row) for row in breakdown) and is_broken_down(code)

  # So may the VAT at a rate.
  vat_gap(row): abs(row.vat - computed_vat(row))
  vat_is_near(row): true if vat_gap(row) < 1 else row.vat == computed_vat(row)
  # BR-CO-17 lets CII be off by a whole unit too, and takes a rate below 0.5% for none.
  vat_fits(row):
    cases:
      - {when: row.rate < 0.5% and -0.5 <= row.vat < 0.5 and vat_gap(row) < 1, then: true}
      - {when: row.rate >= 0.5% and (vat_gap(row) <= 1 if syntax == "CII" else vat_gap(row) < 1), then: true}
      - {else: row.vat == computed_vat(row)}
  vat_is_right(code): all(row.category == code implies vat_is_near(row) for row in breakdown)
  vat_fits_in(code): all(row.category == code implies vat_fits(row) for row in breakdown)
  bears_no_vat(code): all(row.category == code implies row.vat == 0 for row in breakdown)
  br_co_17: all(vat_fits(row) for row in breakdown)

  br_s_08: >-  # standard rated
    taxable_is_right("S")
    and all(row.category == "S" and syntax == "UBL" implies items_in(row) > 0 for row in breakdown)
  br_s_09: vat_is_right("S")
  br_z_08: taxable_is_right("Z")  # zero rated
  br_z_09: bears_no_vat("Z")
  br_e_08: taxable_is_right("E")  # exempt
  br_e_09: bears_no_vat("E")
  br_ae_08: taxable_is_right("AE")  # reverse charge
  br_ae_09: bears_no_vat("AE")
  br_ic_08: taxable_is_right("K")  # supply within the EEA
  br_ic_09: bears_no_vat("K")
  br_g_08: taxable_is_right("G")  # export
  br_g_09: bears_no_vat("G")
  br_o_08: taxable_is_right("O")  # outside the scope of VAT
  br_o_09: bears_no_vat("O")
  br_af_08: taxable_is_right("L")  # IGIC, of the Canary Islands
  br_af_09: vat_is_right("L") if syntax == "UBL" else vat_fits_in("L")
  br_ag_08: taxable_is_right("M")  # IPSI, of Ceuta and Melilla
  br_ag_09: vat_is_right("M") if syntax == "UBL" else vat_fits_in("M")
  split_payment: taxable_is_right("B")  # The standard has no number for this.

  meets_en16931: >-
    br_co_10 and br_co_11 and br_co_12 and br_co_13 and br_co_14 and br_co_15 and br_co_16 and br_co_17 and br_s_08
    and br_s_09 and br_z_08 and br_z_09 and br_e_08 and br_e_09 and br_ae_08 and br_ae_09 and br_ic_08 and br_ic_09
    and br_g_08 and br_g_09 and br_o_08 and br_o_09 and br_af_08 and br_af_09 and br_ag_08 and br_ag_09 and
    split_payment
  # These two are false where an invoice passes only by the tolerance.
  taxable_needs_no_tolerance: meets_en16931 implies all(row.taxable == computed_taxable(row) for row in breakdown)
  vat_needs_no_tolerance: meets_en16931 implies all(row.vat == computed_vat(row) for row in breakdown)
  exact_to_the_cent: meets_en16931 and taxable_needs_no_tolerance and vat_needs_no_tolerance
  owed: (gross_total - prepaid + rounding) * (-1 if is_credit_note else 1)
given:
  invoice_number: 2026-0042
  currency: EUR
  syntax: UBL
  is_credit_note: false
  lines: [{category: S, rate: 19%, amount: 59.97}, {category: AE, rate: 0, amount: 40.00}]
  allowances: [{category: S, rate: 19%, amount: 5.00}]
  charges: []
  breakdown: [{category: S, rate: 19%, taxable: 54.97, vat: 10.44}, {category: AE, rate: 0, taxable: 40.00, vat: 0}]
  line_total: 99.97
  allowance_total: 5.00
  net_total: 94.97
  vat_total: 10.44
  gross_total: 105.41
  prepaid: 20.00
  rounding: 0
  amount_due: 85.41
mint: [owed, exact_to_the_cent]
claims:
  BR-CO-10: br_co_10
  BR-CO-11: br_co_11
  BR-CO-12: br_co_12
  BR-CO-13: br_co_13
  BR-CO-14: br_co_14
  BR-CO-15: br_co_15
  BR-CO-16: br_co_16
  BR-CO-17: br_co_17
  BR-S-08: br_s_08
  BR-S-09: br_s_09
  BR-Z-08: br_z_08
  BR-Z-09: br_z_09
  BR-E-08: br_e_08
  BR-E-09: br_e_09
  BR-AE-08: br_ae_08
  BR-AE-09: br_ae_09
  BR-IC-08: br_ic_08
  BR-IC-09: br_ic_09
  BR-G-08: br_g_08
  BR-G-09: br_g_09
  BR-O-08: br_o_08
  BR-O-09: br_o_09
  BR-AF-08: br_af_08
  BR-AF-09: br_af_09
  BR-AG-08: br_ag_08
  BR-AG-09: br_ag_09
  split_payment: split_payment
  taxable_needs_no_tolerance: {holds: taxable_needs_no_tolerance, advisory: true}
  vat_needs_no_tolerance: {holds: vat_needs_no_tolerance, advisory: true}
