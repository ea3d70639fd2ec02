// Tells Java which code the JVM has loaded for a class. JVMTI knows, and needs no agent to say so.

#include <array>
#include <dlfcn.h>
#include <jvmti.h>
#include <span>
#include <string>

namespace {

/// Only the end, since a fat jar may move the package.
constexpr std::string_view callerSignature = "/internal/ffi/LoadedClass;";
constexpr jint accessAndStatic = 0xF;

/// Memory that JVMTI allocates for a result.
template <typename T>
struct Result {
  explicit Result(jvmtiEnv *tool) : tool(tool) {}
  Result(const Result &) = delete;
  Result &operator=(const Result &) = delete;
  ~Result() { tool->Deallocate(reinterpret_cast<unsigned char *>(data)); }

  jvmtiEnv *tool;
  T *data = nullptr;
  jint size = 0;
};

JavaVM *runningJvm() {
  void *library = dlopen("libjvm.so", RTLD_LAZY | RTLD_NOLOAD);
  auto list = reinterpret_cast<decltype(&JNI_GetCreatedJavaVMs)>(
      dlsym(library ? library : RTLD_DEFAULT, "JNI_GetCreatedJavaVMs"));
  JavaVM *jvm = nullptr;
  jsize count = 0;
  return list && list(&jvm, 1, &count) == JNI_OK && count > 0 ? jvm : nullptr;
}

/// Null if the JVM does not show its code.
jvmtiEnv *toolInterface() {
  static jvmtiEnv *const tool = []() -> jvmtiEnv * {
    JavaVM *jvm = runningJvm();
    jvmtiEnv *made = nullptr;
    if (!jvm || jvm->GetEnv(reinterpret_cast<void **>(&made), JVMTI_VERSION_1_2) != JNI_OK)
      return nullptr;
    jvmtiCapabilities wanted{};
    wanted.can_get_bytecodes = 1;
    wanted.can_get_constant_pool = 1;
    return made->AddCapabilities(&wanted) == JVMTI_ERROR_NONE ? made : nullptr;
  }();
  return tool;
}

/// Each of these returns false with an OutOfMemoryError pending.
bool put(JNIEnv *java, jobjectArray parts, jsize index, jobject part) {
  if (!part)
    return false;
  java->SetObjectArrayElement(parts, index, part);
  java->DeleteLocalRef(part);
  return !java->ExceptionCheck();
}

bool put(JNIEnv *java, jobjectArray parts, jsize index, const Result<unsigned char> &bytes) {
  jbyteArray array = java->NewByteArray(bytes.size);
  if (array && bytes.size > 0)
    java->SetByteArrayRegion(array, 0, bytes.size, reinterpret_cast<const jbyte *>(bytes.data));
  return !java->ExceptionCheck() && put(java, parts, index, array);
}

/// `LoadedClass.read`, which describes the result.
jobjectArray JNICALL readClass(JNIEnv *java, jclass, jclass type) {
  jvmtiEnv *tool = toolInterface();
  Result<unsigned char> pool(tool);
  Result<jmethodID> methods(tool);
  jint entries = 0;
  if (tool->GetConstantPool(type, &entries, &pool.size, &pool.data) != JVMTI_ERROR_NONE ||
      tool->GetClassMethods(type, &methods.size, &methods.data) != JVMTI_ERROR_NONE)
    return nullptr;
  jclass object = java->FindClass("java/lang/Object");
  jobjectArray parts =
      object ? java->NewObjectArray(1 + 2 * methods.size, object, nullptr) : nullptr;
  jsize next = 0;
  if (!parts || !put(java, parts, next++, pool))
    return nullptr;
  for (jmethodID method : std::span(methods.data, methods.size)) {
    Result<char> name(tool), descriptor(tool);
    Result<unsigned char> code(tool);
    jint modifiers = 0;
    if (tool->GetMethodName(method, &name.data, &descriptor.data, nullptr) != JVMTI_ERROR_NONE ||
        tool->GetMethodModifiers(method, &modifiers) != JVMTI_ERROR_NONE)
      return nullptr;
    jvmtiError error = tool->GetBytecodes(method, &code.size, &code.data);
    if (error != JVMTI_ERROR_NONE && error != JVMTI_ERROR_NATIVE_METHOD)
      return nullptr;
    std::string heading =
        std::to_string(modifiers & accessAndStatic) + ' ' + name.data + descriptor.data;
    if (!put(java, parts, next++, java->NewStringUTF(heading.c_str())) ||
        !put(java, parts, next++, code))
      return nullptr;
  }
  return parts;
}

/// The copy of `LoadedClass` that is on this thread's stack.
jclass callingClass(jvmtiEnv *tool, std::span<const jvmtiFrameInfo> frames) {
  for (const jvmtiFrameInfo &frame : frames) {
    jclass owner = nullptr;
    Result<char> signature(tool);
    if (tool->GetMethodDeclaringClass(frame.method, &owner) == JVMTI_ERROR_NONE &&
        tool->GetClassSignature(owner, &signature.data, nullptr) == JVMTI_ERROR_NONE &&
        std::string_view(signature.data).ends_with(callerSignature))
      return owner;
  }
  return nullptr;
}

} // namespace

/// Gives the calling `LoadedClass` its native method, and returns whether it could. It is called
/// through Panama, since `System.load` would serve only one of the class loaders that have Nereid.
extern "C" JNIEXPORT jlong Java_dev_nereid_internal_ffi_LoadedClass_bind() {
  jvmtiEnv *tool = toolInterface();
  JNIEnv *java = nullptr;
  std::array<jvmtiFrameInfo, 32> frames{};
  jint depth = 0;
  if (!tool || runningJvm()->GetEnv(reinterpret_cast<void **>(&java), JNI_VERSION_10) != JNI_OK ||
      tool->GetStackTrace(nullptr, 0, frames.size(), frames.data(), &depth) != JVMTI_ERROR_NONE)
    return 0;
  std::string name = "read", descriptor = "(Ljava/lang/Class;)[Ljava/lang/Object;";
  JNINativeMethod method{name.data(), descriptor.data(), reinterpret_cast<void *>(&readClass)};
  bool bound = false;
  // Panama neither frees local references nor looks for an exception.
  if (java->PushLocalFrame(frames.size()) == JNI_OK) {
    jclass caller = callingClass(tool, std::span(frames).first(depth));
    bound = caller && java->RegisterNatives(caller, &method, 1) == JNI_OK;
    java->PopLocalFrame(nullptr);
  }
  java->ExceptionClear();
  return bound;
}
