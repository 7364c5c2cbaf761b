using Fulfilment.Slips;
using Microsoft.AspNetCore.Builder;
using Microsoft.AspNetCore.Http;
using Microsoft.AspNetCore.Routing;
using Microsoft.Extensions.DependencyInjection;

namespace Fulfilment.Hosting;

public interface ISlipSource
{
    Task<Slip?> FindAsync(Guid shipmentId, CancellationToken ct);
}

public static class FulfilmentModule
{
    public static IServiceCollection AddFulfilment(this IServiceCollection services) =>
        services.AddSingleton<PackingSlipRenderer>();

    public static void MapFulfilment(this IEndpointRouteBuilder app) =>
        app.MapGet("/shipments/{id:guid}/slip", GetSlipAsync).RequireAuthorization("WarehouseStaff");

    private static async Task<IResult> GetSlipAsync(
        Guid id, ISlipSource source, PackingSlipRenderer renderer, CancellationToken ct)
    {
        var slip = await source.FindAsync(id, ct);
        return slip is null ? Results.NotFound() : Results.Text(renderer.Render(slip));
    }
}
