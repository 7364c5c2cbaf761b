using Microsoft.Extensions.DependencyInjection;
using Spend.Expenses;
using Spend.Rates;

namespace Spend.Hosting;

public static class SpendServices
{
    public static IServiceCollection AddSpend(
        this IServiceCollection services, Func<IServiceProvider, RateTable> loadRates) =>
        services.AddScoped(loadRates).AddScoped<ApprovalRouter>();
}
