using Catalog.Diagnostics;
using Catalog.Pricing;
using Catalog.Suppliers;

namespace Catalog.Importing;

public sealed record FeedRow(string Sku, decimal Cost);

public sealed record PricedItem(string Sku, decimal ListPrice);

public sealed class CatalogImporter(ListPriceCalculator prices)
{
    public List<PricedItem> Import(Supplier supplier, IEnumerable<FeedRow> rows)
    {
        using var tags = Ambient.Enter(supplier);
        return rows.Select(row => new PricedItem(row.Sku, prices.Calculate(row.Cost))).ToList();
    }
}
