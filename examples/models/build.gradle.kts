// What the language models share. The benchmark takes this jar without its libraries, so only Hub,
// Tokeniser and ModelCommand may use those that the bundle lacks.

plugins {
    `java-library`
    `java-test-fixtures`
}

apply(from = "$rootDir/gradle/java-conventions.gradle.kts")

dependencies {
    api(project(":nereid-kernels"))
    api(project(":nereid-safetensors"))
    api(libs.gson)
    api(libs.picocli)
    implementation(libs.okhttp)
    implementation(libs.tokenizers)
    runtimeOnly(libs.slf4j.nop)
}
