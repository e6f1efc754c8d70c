title: An invoice with quantities, discounts and exempt lines
inputs:
  lines:
    list:
      fields:
        price: {type: EUR, min: 0}
        quantity: {type: integer, min: 1}
        discount: {type: number, min: 0, max: 100%, places: 2}
        exempt: bool
define:
  net_of(line): round(line.price * line.quantity * (1 - line.discount), 0.01 EUR, half_up)
  net: sum(net_of(line) for line in lines)
  listed: sum(line.price * line.quantity for line in lines)
  taxed: [net_of(line) for line in lines if not line.exempt]
  vat: round(sum(taxed) * 21%, 0.01 EUR, half_up)
claims:
  true_discounts_never_add:
    always: 0 <= net <= listed
  true_taxed_part_is_within_the_net:
    always: sum(taxed) <= net
  true_all_exempt_means_no_vat:
    always: all(line.exempt for line in lines) implies vat == 0
  false_vat_is_charged_on_any_taxed_line:
    always: len(taxed) > 0 and net > 0 implies vat > 0
