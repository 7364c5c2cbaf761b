using Microsoft.AspNetCore.Builder;
using Microsoft.AspNetCore.Http;
using Microsoft.AspNetCore.Routing;
using Microsoft.EntityFrameworkCore;
using Portal.Data;

namespace Portal.Banners;

internal static class BannerEndpoints
{
    public static void MapBanners(this RouteGroupBuilder group)
    {
        group.MapGet("/banners/{id:int}", GetAsync);
    }

    private static async Task<IResult> GetAsync(int id, PortalDbContext db, CancellationToken ct)
    {
        var banner = await db.Banners.AsNoTracking().SingleOrDefaultAsync(b => b.Id == id, ct);
        return banner is null ? Results.NotFound() : Results.Ok(new { banner.Id, banner.Text });
    }
}
