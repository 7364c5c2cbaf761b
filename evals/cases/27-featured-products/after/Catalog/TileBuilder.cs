namespace Wholesale.Catalog;

public sealed record Tile(string Name, decimal Price);

public interface IProductSource
{
    Task<IReadOnlyList<Tile>> GetFeaturedAsync(string category, CancellationToken ct);
}

public interface ICurrentBuyer
{
    decimal ContractDiscount { get; }
}

public sealed class TileBuilder(IProductSource products, ICurrentBuyer buyer)
{
    public async Task<IReadOnlyList<Tile>> BuildAsync(string category, CancellationToken ct)
    {
        var featured = await products.GetFeaturedAsync(category, ct);
        return featured
            .Select(tile => tile with { Price = Math.Round(tile.Price * (1 - buyer.ContractDiscount), 2) })
            .ToList();
    }
}
