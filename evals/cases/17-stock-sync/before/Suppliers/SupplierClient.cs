using System.Net.Http.Json;

namespace Depot.Suppliers;

public sealed class SupplierClient(HttpClient http)
{
    public async Task<int> GetStockAsync(string sku, CancellationToken ct)
    {
        using var response = await http.GetAsync($"stock/{Uri.EscapeDataString(sku)}", ct);
        response.EnsureSuccessStatusCode();

        return await response.Content.ReadFromJsonAsync<int>(ct);
    }
}
