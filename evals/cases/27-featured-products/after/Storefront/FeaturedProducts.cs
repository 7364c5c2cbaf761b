using Microsoft.Extensions.Caching.Memory;
using Wholesale.Catalog;

namespace Wholesale.Storefront;

public enum Category
{
    Tools,
    Fasteners,
    Safety,
}

public sealed class FeaturedProducts(TileBuilder tiles, IMemoryCache cache)
{
    public async Task<IReadOnlyList<Tile>> GetAsync(Category category, CancellationToken ct)
    {
        if (!Enum.IsDefined(category))
        {
            return [];
        }

        var featured = await cache.GetOrCreateAsync($"featured:{category}", entry =>
        {
            entry.AbsoluteExpirationRelativeToNow = TimeSpan.FromMinutes(1);
            return tiles.BuildAsync(category.ToString(), ct);
        });

        return featured ?? [];
    }
}
