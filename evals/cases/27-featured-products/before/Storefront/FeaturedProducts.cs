using Wholesale.Catalog;

namespace Wholesale.Storefront;

public enum Category
{
    Tools,
    Fasteners,
    Safety,
}

public sealed class FeaturedProducts(TileBuilder tiles)
{
    public async Task<IReadOnlyList<Tile>> GetAsync(Category category, CancellationToken ct)
    {
        if (!Enum.IsDefined(category))
        {
            return [];
        }

        return await tiles.BuildAsync(category.ToString(), ct);
    }
}
