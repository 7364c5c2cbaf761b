using Microsoft.Extensions.DependencyInjection;
using Wholesale.Catalog;
using Wholesale.Storefront;

namespace Wholesale.Hosting;

public static class StorefrontServices
{
    public static IServiceCollection AddStorefront(this IServiceCollection services) =>
        services.AddMemoryCache().AddScoped<TileBuilder>().AddScoped<FeaturedProducts>();
}
