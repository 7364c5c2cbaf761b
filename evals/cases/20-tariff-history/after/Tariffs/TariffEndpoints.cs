using Microsoft.AspNetCore.Builder;
using Microsoft.AspNetCore.Routing;

namespace Energy.Tariffs;

public static class TariffEndpoints
{
    public static void MapTariffs(this IEndpointRouteBuilder app) =>
        app.MapGet(
            "/plans/{planId:int}/tariffs",
            (int planId, TariffHistory history, CancellationToken ct) => history.ForPlanAsync(planId, ct));
}
