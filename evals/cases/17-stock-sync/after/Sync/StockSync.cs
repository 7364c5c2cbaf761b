using System.Net;
using Depot.Suppliers;

namespace Depot.Sync;

public interface IStockStore
{
    Task SetAsync(string sku, int quantity, CancellationToken ct);

    Task DiscontinueAsync(string sku, CancellationToken ct);
}

public sealed class StockSync(SupplierClient supplier, IStockStore store)
{
    public async Task RunAsync(IEnumerable<string> skus, CancellationToken ct)
    {
        foreach (var sku in skus)
        {
            try
            {
                await store.SetAsync(sku, await supplier.GetStockAsync(sku, ct), ct);
            }
            catch (HttpRequestException ex) when (ex.StatusCode == HttpStatusCode.Gone)
            {
                await store.DiscontinueAsync(sku, ct);
            }
        }
    }
}
