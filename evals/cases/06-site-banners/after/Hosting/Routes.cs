using Microsoft.AspNetCore.Builder;
using Microsoft.AspNetCore.Http;
using Portal.Banners;

namespace Portal.Hosting;

public static class Routes
{
    public static void MapPortal(this WebApplication app)
    {
        app.UseAuthentication();
        app.UseAuthorization();

        app.MapGet("/health", () => Results.Ok());

        var admin = app.MapGroup("/admin").RequireAuthorization(policy => policy.RequireRole("SiteAdmin"));
        admin.MapBanners();
    }
}
